#pragma once

#include <QTabWidget>

namespace gm {

/// Tabs that can shrink to their bar. A click on a tab brings them back.
class FoldingTabs : public QTabWidget {
public:
    FoldingTabs();

    QSize sizeHint() const override { return {QTabWidget::sizeHint().width(), m_unfoldedHeight}; }
    bool isFolded() const { return m_isFolded; }
    void setFolded(bool isFolded);

private:
    bool m_isFolded = false;
    int m_unfoldedHeight = 235;
};

} // namespace gm
