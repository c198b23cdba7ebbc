#include "gui/page_parts.h"

#include "gui/samples.h"
#include "support/widgets.h"

#include <QCommandLinkButton>
#include <QFileInfo>
#include <QScrollArea>

namespace gm {
namespace {

constexpr int kColumns = 3;
constexpr int kCardWidth = 320;

void addCard(QGridLayout& grid, const QString& name, const QString& title, const QString& detail,
             const std::function<void()>& action)
{
    auto* card = named(new QCommandLinkButton, name);
    card->setText(card->fontMetrics().elidedText(title, Qt::ElideMiddle, kCardWidth * 3 / 4).replace("&", "&&"));
    card->setDescription(card->fontMetrics().elidedText(detail, Qt::ElideLeft, kCardWidth - 50));
    card->setIcon({});
    card->setCursor(Qt::PointingHandCursor);
    card->setFixedSize(kCardWidth, (2 * card->fontMetrics().height()) + 28);
    QObject::connect(card, &QPushButton::clicked, card, action);
    grid.addWidget(card, grid.count() / kColumns, grid.count() % kColumns);
}

QGridLayout& addSection(QBoxLayout& column, const QString& title)
{
    auto* grid = new QGridLayout;
    grid->setAlignment(Qt::AlignLeft);
    column.addSpacing(14);
    column.addWidget(new QLabel("<h3>" + title + "</h3>"));
    column.addLayout(grid);
    return *grid;
}

} // namespace

QWidget* makeWelcomePage(ModelPage& page)
{
    FileActions& files = page.files();
    const QStringList recentFiles = page.settings().recentFiles();
    auto* text = new QLabel("<h1>Open a model that will not load</h1>"
                            "<p>Drop a Keras file, SavedModel, GraphDef, checkpoint or IR here, or an archive of one. "
                            "It stays as it is.</p>");
    QBoxLayout* column = makeColumn(
        {nullptr, text,
         makeRow({makeButton("openFile", "Open a file…", [&files] { files.openFile(); }),
                  makeButton("openFolder", "Open a SavedModel folder…", [&files] { files.openFolder(); }), nullptr})});
    if (!recentFiles.isEmpty()) {
        QGridLayout& recent = addSection(*column, "Recent");
        for (const QString& path : recentFiles.mid(0, qsizetype{2} * kColumns))
            addCard(recent, "recent", QFileInfo(path).fileName(), QFileInfo(path).path(),
                    [&files, path] { files.openPath(path); });
    }
    QGridLayout& stories = addSection(*column, "Or try a sample");
    for (const SampleModel& sample : samples())
        addCard(stories, &sample == &samples().front() ? "sample" : sample.title, sample.title, sample.symptom,
                [&files, &sample] { files.openSample(sample); });
    column->addStretch();
    auto* area = new QScrollArea;
    area->setWidget(widgetOf(makeRow({nullptr, column, nullptr})));
    setUpScrolling(*area, "Welcome");
    return area;
}

} // namespace gm
