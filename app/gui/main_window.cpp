#include "gui/main_window.h"

#include "gui/page_parts.h"
#include "support/qt_text.h"
#include "support/theme.h"
#include "support/widgets.h"

#include <QCloseEvent>
#include <QGuiApplication>
#include <QMimeData>
#include <QScopedValueRollback>
#include <QScreen>
#include <QShortcut>
#include <QStackedLayout>

namespace gm {

MainWindow::MainWindow(bool remembers)
    : m_remembers(remembers), m_settings(remembers), m_stack(new QStackedLayout(this)),
      m_tabs(named(new QTabBar, "modelTabs", "Open models"))
{
    setWindowIcon(applicationIcon());
    setAcceptDrops(true);
    m_tabs->setDocumentMode(true);
    m_tabs->setTabsClosable(true);
    m_tabs->setExpanding(false);
    m_tabs->setElideMode(Qt::ElideMiddle);
    restoreSettings();
    addPage();
    connect(m_tabs, &QTabBar::currentChanged, this, &MainWindow::showTabs);
    connect(m_tabs, &QTabBar::tabCloseRequested, this, [this](int tab) {
        if (m_pages[tab]->mayClose())
            closePage(*m_pages[tab]);
    });
    for (const auto& [keys, step] : {std::pair("Ctrl+PgDown", 1), {"Ctrl+PgUp", -1}})
        connect(new QShortcut(QKeySequence(keys), this), &QShortcut::activated, this, [this, by = step] {
            m_tabs->setCurrentIndex((m_tabs->currentIndex() + by + m_tabs->count()) % m_tabs->count());
        });
}

MainWindow::~MainWindow()
{
    // The pages use the settings, which go before a widget's children do.
    m_tabs->disconnect(this);
    qDeleteAll(findChildren<ModelPage*>());
}

ModelPage& MainWindow::addPage()
{
    auto* added = new ModelPage(m_settings, this);
    if (m_remembers)
        addRecovery(*added, m_pages.empty());
    m_pages.push_back(added);
    m_stack->addWidget(added);
    Document& document = added->document();
    connect(added, &ModelPage::openRequested, this, &MainWindow::open);
    connect(added, &ModelPage::closeRequested, this,
            [this] { emit m_tabs->tabCloseRequested(m_tabs->currentIndex()); });
    connect(added, &ModelPage::themeChosen, this, &MainWindow::chooseTheme);
    connect(&document, &Document::opened, this, &MainWindow::showTabs);
    connect(&document.history(), &QUndoStack::cleanChanged, this, &MainWindow::showTabs);
    connect(&document, &Document::libraryChanged, this, [this, added] { shareLibrary(*added); });
    // A file that cannot be read leaves no empty tab behind, only its message.
    connect(&document.queue(), &WorkQueue::failed, this, [this, added](const std::string& message) {
        if (added->document().diagnosis() || m_pages.size() == 1)
            return;
        closePage(*added);
        emit page().document().queue().failed(message);
    });
    m_tabs->setCurrentIndex(m_tabs->addTab({}));
    showTabs();
    return *added;
}

void MainWindow::open(const Source& source, const Recipe& recipe)
{
    if (Document& present = document(); present.diagnosis() || !present.queue().isIdle()) {
        page().storeSettings();
        addPage().document().setTarget(present.chosenTarget());
    }
    document().open(source, recipe);
}

void MainWindow::closePage(ModelPage& closed)
{
    closed.storeSettings();
    if (m_pages.size() == 1)
        addPage();
    const int tab = indexOf(m_pages, &closed);
    m_pages.erase(m_pages.begin() + tab);
    m_stack->removeWidget(&closed);
    closed.hide();
    m_tabs->removeTab(tab);
    showTabs();
    closed.deleteLater();
}

void MainWindow::showTabs()
{
    for (int tab = 0; tab < std::ssize(m_pages); ++tab) {
        Document& model = m_pages[tab]->document();
        const QString name = model.diagnosis() ? model.name().replace("&", "&&") : "No model";
        m_tabs->setTabText(tab, name + (model.history().isClean() ? "" : " •"));
        m_tabs->setTabToolTip(tab, asToolTip(toQt(model.source().path.string())));
    }
    m_stack->setCurrentWidget(&page());
    if (!page().isAncestorOf(m_tabs))
        page().showAtTop(m_tabs);
    m_tabs->setVisible(m_pages.size() > 1);
    setWindowTitle((document().diagnosis() ? document().name().replace("[*]", "[*][*]") + "[*] – " : "[*]") +
                   "GraphMedic");
    setWindowModified(!document().history().isClean());
}

void MainWindow::shareLibrary(const ModelPage& origin)
{
    if (m_isSharingLibrary)
        return;
    const QScopedValueRollback sharing(m_isSharingLibrary, true);
    for (ModelPage* other : m_pages) {
        if (other != &origin)
            other->document().reloadLibrary();
    }
}

void MainWindow::restoreSettings()
{
    constexpr QSize kUsualSize(1380, 860);
    if (!restoreGeometry(m_settings.value("window/geometry").toByteArray())) {
        resize(kUsualSize.boundedTo(screen()->availableSize().expandedTo({1366, 768})));
        // With its title bar, it would reach below the screen.
        if (size() != kUsualSize && QGuiApplication::platformName() != "offscreen")
            setWindowState(Qt::WindowMaximized);
    }
    if (const QString theme = m_settings.value("theme").toString(); !theme.isEmpty())
        applyTheme(theme);
}

void MainWindow::chooseTheme(const QString& name)
{
    m_settings.setValue("theme", name);
    applyTheme(name);
    std::ranges::for_each(m_pages, &ModelPage::refresh);
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    ModelPage& shown = page();
    for (int tab = 0; tab < std::ssize(m_pages); ++tab) {
        // A question is about the model that is in view.
        m_tabs->setCurrentIndex(tab);
        if (!page().mayClose())
            return event->ignore();
    }
    m_settings.setValue("window/geometry", saveGeometry());
    shown.storeSettings();
    event->accept();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (const QList<QUrl> urls = event->mimeData()->urls();
        !urls.isEmpty() && std::ranges::all_of(urls, &QUrl::isLocalFile))
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event)
{
    for (const QUrl& url : event->mimeData()->urls())
        open({toPath(url.toLocalFile())});
}

} // namespace gm
