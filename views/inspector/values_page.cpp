#include "inspector/pages.h"

#include "base/digest.h"
#include "formats/attr_text.h"
#include "formats/npy.h"
#include "formats/save.h"
#include "keys/key_matching.h"
#include "model/statistics.h"
#include "support/background_job.h"
#include "support/qt_text.h"
#include "support/theme.h"
#include "support/widgets.h"

#include <QComboBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QPainter>
#include <QScrollArea>
#include <QTableView>

#include <cmath>

namespace gm {
namespace {

// Twice what is shown, for dense screens.
constexpr int kPictureWidth = 576;
constexpr int kPictureHeight = 180;

QImage drawHistogram(const Statistics& statistics, const Theme& theme)
{
    QImage image(kPictureWidth, kPictureHeight, QImage::Format_RGB32);
    image.fill(theme.surface);
    QPainter painter(&image);
    const auto tallest = static_cast<double>(std::max<Dim>(std::ranges::max(statistics.histogram), 1));
    const int step = kPictureWidth / static_cast<int>(statistics.histogram.size());
    int left = 0;
    for (const Dim count : statistics.histogram) {
        const auto height = static_cast<int>(std::ceil(static_cast<double>(count) / tallest * kPictureHeight));
        painter.fillRect(std::exchange(left, left + step), kPictureHeight - height, step - 2, height, theme.accent);
    }
    return image;
}

/// The last axis runs across. A large tensor is sampled.
QImage drawHeatMap(const Tensor& tensor, const Statistics& statistics, const Theme& theme)
{
    const Dim columns = tensor.shape.dim(-1);
    const Dim rows = tensor.shape.elementCount() / columns;
    const double largest = std::max({-statistics.lowest, statistics.highest, 1e-30});
    const auto sample = [](int pixel, int pixels, Dim size) {
        return std::min(static_cast<Dim>(static_cast<double>(size) * pixel / pixels), size - 1);
    };
    QImage image(kPictureWidth, kPictureHeight, QImage::Format_RGB32);
    for (int y = 0; y < kPictureHeight; ++y) {
        for (int x = 0; x < kPictureWidth; ++x) {
            const double value =
                tensor.numberAt((sample(y, kPictureHeight, rows) * columns) + sample(x, kPictureWidth, columns));
            image.setPixelColor(
                x, y,
                std::isfinite(value)
                    ? theme.tint(value < 0 ? theme.accent : theme.colorOf(Severity::Error), std::abs(value) / largest)
                    : QColor(Qt::yellow));
        }
    }
    return image;
}

/// The elements of a tensor, with its last axis across. They are read as they come into view.
class NumberTable : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : m_rows; }
    int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : m_columns; }

    void setTensor(std::optional<Tensor> tensor)
    {
        // Qt's headers keep a record for each section.
        constexpr Dim kMostSections = 100000;
        beginResetModel();
        const bool hasElements = tensor && tensor->shape.elementCount() > 0;
        m_tensor = std::move(tensor).value_or(Tensor());
        const Shape outer = m_tensor.shape.rank() > 1 ? m_tensor.shape.slice(0, -1) : m_tensor.shape;
        m_outer = outer.dims();
        m_rowLength = m_tensor.shape.rank() > 1 ? m_tensor.shape.dim(-1) : 1;
        m_rows = hasElements ? static_cast<int>(std::min(outer.elementCount(), kMostSections)) : 0;
        m_columns = hasElements ? static_cast<int>(std::min(m_rowLength, kMostSections)) : 0;
        endResetModel();
    }

    QVariant data(const QModelIndex& index, int role) const override
    {
        if (role == Qt::TextAlignmentRole)
            return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
        if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
            return {};
        const Dim position = (index.row() * m_rowLength) + index.column();
        if (m_tensor.dtype == DType::String) {
            constexpr std::size_t kLongestText = 200;
            const std::vector<std::string>& all = m_tensor.strings;
            const QString text =
                all.empty() ? "" : toQt(all[std::min<Dim>(position, std::ssize(all) - 1)].substr(0, kLongestText));
            return role == Qt::DisplayRole ? text : asToolTip(text);
        }
        return QString::number(m_tensor.numberAt(position), 'g',
                               role == Qt::DisplayRole && !isInteger(m_tensor.dtype) ? 4 : 17);
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override
    {
        if (role != Qt::DisplayRole)
            return {};
        if (orientation == Qt::Horizontal)
            return section;
        QStringList place;
        Dim rest = section;
        for (auto size = m_outer.rbegin(); size != m_outer.rend(); rest /= *size++)
            place.prepend(QString::number(rest % *size));
        return place.join(',');
    }

private:
    Tensor m_tensor;
    /// The axes that run down.
    Dims m_outer;
    Dim m_rowLength = 1;
    int m_rows = 0;
    int m_columns = 0;
};

struct Summary {
    std::string text;
    QImage histogram;
    QImage heatMap;
    std::optional<Tensor> values;
};

Result<Tensor> valuesOf(const ShownNode& shown)
{
    if (shown.node() == nullptr)
        return fail("Select a constant, or its row inside a node.");
    const Analysis& analysis = shown.analysis();
    const TensorFacts& facts = analysis.graph(shown.graph).facts({shown.id, 0});
    if (const Tensor* own = shown.node()->attrs["value"].tensor(); own != nullptr || facts.constant != nullptr)
        return own != nullptr ? *own : *facts.constant;
    const std::shared_ptr<const Checkpoint>& checkpoint = analysis.snapshot().variables.checkpoint;
    const KeyMatching matching = checkpoint && shown.graph == kMainGraph ? matchKeys(analysis) : KeyMatching();
    const WantedKey* wanted = findBy(matching.wanted, shown.id, &WantedKey::variable);
    if (wanted != nullptr && matching.pairs.contains(wanted->key))
        return readTensor(*checkpoint, matching.pairs.at(wanted->key).stored).and_then([&](const Tensor& whole) {
            return sliceOf(whole, wanted->slice);
        });
    return fail("This node has no stored values. Select a constant, or its row inside a node.");
}

/// `choice` counts in the order of the list: the difference, the model's, the original's.
Result<Tensor> valuesOf(const ComparedTensors& compared, int choice)
{
    if (choice > 0)
        return choice == 1 ? compared.value : compared.original;
    if (compared.value.shape != compared.original.shape)
        return fail("It has the shape {}, and the original {}.", toString(compared.value.shape),
                    toString(compared.original.shape));
    std::vector<double> numbers(compared.value.storedCount());
    for (Dim at = 0; at < std::ssize(numbers); ++at)
        numbers[at] = compared.value.numberAt(at) - compared.original.numberAt(at);
    return makeTensor(DType::Float32, compared.value.shape, numbers);
}

Summary summarize(const Result<Tensor>& tensor, const Theme& theme)
{
    if (!tensor)
        return {tensor.error().message};
    Summary summary{.text = printable(toString(*tensor)), .values = *tensor};
    if (const std::optional<Statistics> statistics = statisticsOf(*tensor);
        statistics && tensor->shape.elementCount() > 1) {
        summary.text += fmt::format("\n{}, deviation {:.4g}, {}", toString(*statistics), statistics->deviation,
                                    counted(statistics->zeros, "zero"));
        summary.histogram = drawHistogram(*statistics, theme);
        summary.heatMap = drawHeatMap(*tensor, *statistics, theme);
    }
    return summary;
}

QLabel* makePicture(const char* name, const QString& accessibleName, int height)
{
    auto* picture = named(new QLabel, name, accessibleName);
    picture->setScaledContents(true);
    picture->setFixedHeight(height);
    picture->setMinimumWidth(1);
    return picture;
}

/// The values of a constant, or of a variable in its checkpoint: statistics, a histogram, a heat map and a table.
class ValuesPage : public QScrollArea, public NodePage {
public:
    explicit ValuesPage(ViewHub& hub) : m_hub(hub)
    {
        m_legend->setForegroundRole(QPalette::PlaceholderText);
        m_choice->addItems({"The difference in the run", "What the model computed", "What the original computed"});
        connect(m_choice, &QComboBox::activated, this, [this] { showNode(m_shown); });
        m_table->setModel(m_numbers);
        m_table->setMinimumHeight(150);
        m_table->horizontalHeader()->setDefaultSectionSize(78);
        m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 2);
        QBoxLayout* column = makeColumn(
            {m_choice, makeRow({m_import, m_export}), m_text, m_table, m_histogram, m_heatMap, m_legend, nullptr});
        column->setContentsMargins(5, 0, 5, 0);
        setWidget(widgetOf(column));
        setUpScrolling(*this, "Values");
    }

    void showNode(const ShownNode& shown) override
    {
        m_shown = shown;
        m_import->setEnabled(shown.node() != nullptr && shown.node()->op == "Const");
        m_export->setEnabled(false);
        m_text->setText("Reading…");
        const bool isCompared = m_hub.compared.node.exists() && m_hub.compared.node == NodeRef{shown.graph, shown.id};
        m_choice->setVisible(isCompared);
        m_job.start(
            [shown, isCompared, compared = m_hub.compared, choice = m_choice->currentIndex(),
             theme = Theme::current()](const BackgroundJob::Stop&) {
                return summarize(isCompared ? valuesOf(compared, choice) : valuesOf(shown), theme);
            },
            [this](const Summary& summary) {
                m_text->setText(QString::fromStdString(summary.text));
                m_histogram->setPixmap(QPixmap::fromImage(summary.histogram));
                m_heatMap->setPixmap(QPixmap::fromImage(summary.heatMap));
                m_legend->setVisible(!summary.heatMap.isNull());
                m_export->setEnabled(summary.values.has_value());
                m_numbers->setTensor(m_values = summary.values);
                m_table->setVisible(m_numbers->rowCount() > 0);
            });
    }

private:
    void importValues()
    {
        const std::filesystem::path path =
            toPath(QFileDialog::getOpenFileName(this, "Import values", {}, "NumPy arrays (*.npy)"));
        if (path.empty())
            return;
        // The values go into the step, so that a recipe needs no other file.
        const auto read = [path, shown = m_shown](const BackgroundJob::Stop&) -> Result<Step> {
            const Result<FileContent> file = readFile(path);
            const Result<Tensor> values =
                file ? decodeNpy(file->bytes) : fail("cannot be read: {}", file.error().message);
            if (!values)
                return fail("{} {}.", path.string(), values.error().message);
            return shown.edit("set-attribute",
                              {{"name", "value"}, {"value", std::string(kNpyPrefix) + toBase64(file->bytes.view())}});
        };
        m_transfer.start(read, [this](const Result<Step>& step) {
            if (step)
                emit m_hub.editRequested(*step);
            else
                emit m_hub.failed(step.error().message);
        });
    }

    void exportValues()
    {
        const std::filesystem::path path =
            toPath(QFileDialog::getSaveFileName(this, "Export values", "values.npy", "NumPy arrays (*.npy)"));
        if (path.empty())
            return;
        const auto write = [path, shown = m_shown,
                            values = m_values.value_or(Tensor())](const BackgroundJob::Stop&) -> Result<> {
            const Result<Rope> content = encodeNpy(values);
            if (!content)
                return fail("An .npy file {}.", content.error().message);
            return saveBeside(shown.diagnosis->snapshot(), path, content->flatten());
        };
        m_transfer.start(write, [this](const Result<>& written) {
            if (!written)
                emit m_hub.failed(written.error().message);
        });
    }

    ViewHub& m_hub;
    ShownNode m_shown;
    std::optional<Tensor> m_values;
    QComboBox* m_choice = named(new QComboBox, "comparedTensor", "Which tensor");
    QLabel* m_text = makePlainLabel("statistics");
    QLabel* m_histogram = makePicture("histogram", "Histogram", 50);
    QLabel* m_heatMap = makePicture("heatMap", "Heat map", 90);
    QLabel* m_legend =
        makePlainLabel("legend", "The last axis runs across. Blue is below zero, red above, and yellow is NaN.");
    NumberTable* m_numbers = new NumberTable(this);
    QTableView* m_table = named(new QTableView, "numbers", "The numbers");
    QPushButton* m_import = makeButton("importValues", "Import .npy…", [this] { importValues(); });
    QPushButton* m_export = makeButton("exportValues", "Export .npy…", [this] { exportValues(); });
    BackgroundJob m_job{this};
    BackgroundJob m_transfer{this};
};

} // namespace

QWidget* makeValuesPage(ViewHub& hub)
{
    return new ValuesPage(hub);
}

} // namespace gm
