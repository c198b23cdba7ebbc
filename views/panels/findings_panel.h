#pragma once

#include "panels/findings_model.h"
#include "support/view_hub.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QStackedWidget;
class QTextBrowser;
class QTreeView;

namespace gm {

/// The list of findings, and beside it what the current one means and how to repair it.
class FindingsPanel : public QWidget {
    Q_OBJECT

public:
    explicit FindingsPanel(ViewHub& hub);

    /// Keeps the current cause if it is still there. Jumps nowhere. `remarks` say why a cause has no repair on offer.
    void setDiagnosis(std::shared_ptr<const Diagnosis> diagnosis, std::shared_ptr<const FindingsModel::Groups> groups,
                      std::map<std::string, std::string> remarks = {});
    /// Returns whether there is such a cause.
    bool goToCause(const std::string& cause);
    void goToNext(int step);
    void setRepairsEnabled(bool isEnabled);

    /// For the current cause.
    void requestRepair(EditMode mode);

signals:
    void newPassRequested(std::string_view check);
    void editRequested(const std::string& pass, const std::optional<gm::Rule>& rule);

private:
    QWidget* makeDetails();
    void showCurrent();
    void announceCurrent();
    const Finding* currentFinding() const;
    const FindingGroup* repairableGroup() const;

    ViewHub& m_hub;
    std::shared_ptr<const Diagnosis> m_diagnosis;
    std::map<std::string, std::string> m_remarks;
    FindingsModel* m_model;
    QStackedWidget* m_pages;
    QTreeView* m_list;
    QLabel* m_allClear;
    QTextBrowser* m_text;
    QLabel* m_repair;
    std::vector<QPushButton*> m_buttons;
    bool m_areRepairsEnabled = true;
    bool m_isQuiet = false;
};

} // namespace gm
