#pragma once

#include "gui/model_page.h"

#include <QTabBar>

class QStackedLayout;

namespace gm {

/// Holds a page for each open model, and keeps the window's settings.
class MainWindow : public QWidget {
public:
    /// Without `remembers`, it neither reads nor writes settings and recovery files.
    explicit MainWindow(bool remembers = true);
    ~MainWindow() override;

    /// These are about the tab that is shown.
    ModelPage& page() const { return *m_pages[m_tabs->currentIndex()]; }
    Document& document() const { return page().document(); }
    DocumentOutput& output() const { return page().output(); }
    /// All work has finished, and all views show its result.
    bool isSettled() const { return std::ranges::all_of(m_pages, &ModelPage::isSettled); }

    /// In a tab of its own, unless the present one is empty.
    void open(const Source& source, const Recipe& recipe = {});

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    ModelPage& addPage();
    void closePage(ModelPage& closed);
    void showTabs();
    void shareLibrary(const ModelPage& origin);
    void chooseTheme(const QString& name);
    void restoreSettings();

    bool m_remembers;
    Settings m_settings;
    std::vector<ModelPage*> m_pages;
    QStackedLayout* m_stack;
    QTabBar* m_tabs;
    bool m_isSharingLibrary = false;
};

} // namespace gm
