#include "support/folding_tabs.h"

#include <QDockWidget>
#include <QMainWindow>
#include <QStackedWidget>
#include <QTabBar>

namespace gm {

FoldingTabs::FoldingTabs()
{
    setObjectName("panels");
    setDocumentMode(true);
    connect(this, &QTabWidget::tabBarClicked, this,
            [this](int tab) { setFolded(!m_isFolded && tab == currentIndex()); });
}

void FoldingTabs::setFolded(bool isFolded)
{
    // A stored layout may be that of a folded panel.
    constexpr int kLeastUsefulHeight = 200;
    if (std::exchange(m_isFolded, isFolded) == isFolded && (isFolded || height() >= kLeastUsefulHeight))
        return;
    if (isFolded && isVisible())
        m_unfoldedHeight = std::max(height(), m_unfoldedHeight);
    findChild<QStackedWidget*>({}, Qt::FindDirectChildrenOnly)->setHidden(isFolded);
    const int bar = tabBar()->sizeHint().height();
    setMinimumHeight(isFolded ? bar : 0);
    setMaximumHeight(isFolded ? bar : QWIDGETSIZE_MAX);
    auto* dock = qobject_cast<QDockWidget*>(parentWidget());
    if (auto* window = dock != nullptr ? qobject_cast<QMainWindow*>(dock->parentWidget()) : nullptr)
        window->resizeDocks({dock}, {isFolded ? bar : m_unfoldedHeight}, Qt::Vertical);
}

} // namespace gm
