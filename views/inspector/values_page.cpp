#include "inspector/values_page.h"

#include "base/digest.h"
#include "formats/attr_text.h"
#include "formats/npy.h"
#include "formats/save.h"
#include "inspector/number_table.h"
#include "inspector/tensor_pictures.h"
#include "keys/key_matching.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QComboBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QTableView>

namespace gm {
namespace {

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
    const Analysis& analysis = *shown.diagnosis->analysis;
    const TensorFacts& facts = analysis.graph(shown.graph).facts({shown.id, 0});
    if (const Tensor* own = shown.node()->attrs["value"].tensor(); own != nullptr || facts.constant != nullptr)
        return own != nullptr ? *own : *facts.constant;
    const std::shared_ptr<const Checkpoint>& checkpoint = analysis.snapshot().variables.checkpoint;
    const KeyMatching matching = checkpoint && shown.graph == kMainGraph ? matchKeys(analysis) : KeyMatching();
    const auto wanted = std::ranges::find(matching.wanted, shown.id, &WantedKey::variable);
    if (wanted != matching.wanted.end() && matching.pairs.contains(wanted->key))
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
    auto* picture = new QLabel;
    picture->setObjectName(name);
    picture->setAccessibleName(accessibleName);
    picture->setScaledContents(true);
    picture->setFixedHeight(height);
    picture->setMinimumWidth(1);
    return picture;
}

} // namespace

ValuesPage::ValuesPage(QWidget* parent)
    : QScrollArea(parent), m_choice(new QComboBox), m_text(makePlainLabel("statistics")),
      m_histogram(makePicture("histogram", "Histogram", 50)), m_heatMap(makePicture("heatMap", "Heat map", 90)),
      m_legend(makePlainLabel("legend")), m_numbers(new NumberTable(this)), m_table(new QTableView),
      m_import(makeButton("importValues", "Import .npy…", [this] { importValues(); })),
      m_export(makeButton("exportValues", "Export .npy…", [this] { exportValues(); }))
{
    m_legend->setText("The last axis runs across. Blue is below zero, red above, and yellow is NaN.");
    m_legend->setForegroundRole(QPalette::PlaceholderText);
    m_choice->setObjectName("comparedTensor");
    m_choice->setAccessibleName("Which tensor");
    m_choice->addItems({"The difference in the run", "What the model computed", "What the original computed"});
    connect(m_choice, &QComboBox::activated, this, [this] { showNode(m_shown); });
    m_table->setObjectName("numbers");
    m_table->setAccessibleName("The numbers");
    m_table->setModel(m_numbers);
    m_table->setMinimumHeight(150);
    m_table->horizontalHeader()->setDefaultSectionSize(78);
    m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 2);
    QBoxLayout* column = makeColumn({m_choice, widgetOf(makeRow({m_import, m_export})), m_text, m_table, m_histogram,
                                     m_heatMap, m_legend, nullptr});
    column->setContentsMargins(5, 0, 5, 0);
    setWidget(widgetOf(column));
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setAccessibleName("Values");
}

void ValuesPage::showNode(const ShownNode& shown)
{
    m_shown = shown;
    m_import->setEnabled(shown.node() != nullptr && shown.node()->op == "Const");
    m_export->setEnabled(false);
    m_text->setText("Reading…");
    const bool isCompared = m_compared.node.exists() && m_compared.node == NodeRef{shown.graph, shown.id};
    m_choice->setVisible(isCompared);
    m_job.start(
        [shown, isCompared, compared = m_compared, choice = m_choice->currentIndex(),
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

void ValuesPage::importValues()
{
    const std::filesystem::path path =
        toPath(QFileDialog::getOpenFileName(this, "Import values", {}, "NumPy arrays (*.npy)"));
    if (path.empty())
        return;
    // The values go into the step, so that a recipe needs no other file.
    const auto read = [path, shown = m_shown](const BackgroundJob::Stop&) -> Result<Step> {
        const Result<FileContent> file = readFile(path);
        const Result<Tensor> values = file ? decodeNpy(file->bytes) : fail("cannot be read: {}", file.error().message);
        if (!values)
            return fail("{} {}.", path.string(), values.error().message);
        return shown.edit("set-attribute",
                          {{"name", "value"}, {"value", std::string(kNpyPrefix) + toBase64(file->bytes.view())}});
    };
    m_transfer.start(read, [this](const Result<Step>& step) {
        if (step)
            emit editRequested(*step);
        else
            emit failed(step.error().message);
    });
}

void ValuesPage::exportValues()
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
            emit failed(written.error().message);
    });
}

} // namespace gm
