#pragma once

#include "checks/finding.h"
#include "panels/banner.h"

namespace gm {

class Document;
class DocumentOutput;
class Workspace;
struct Revision;
struct Saved;
struct Views;

/// Tells the user in the banner how the model stands, and what has come of their last action.
class Announcer : public QObject {
    Q_OBJECT

public:
    Announcer(Document& document, DocumentOutput& output, Workspace& workspace, Banner& banner);

    void announceState();

signals:
    void repairAllRequested();
    void saveRequested();
    void deploymentRequested();
    void repairRequested(const gm::Finding& finding);

private:
    /// There always is one. `mayRepairAll` is false where that has just been done.
    std::vector<Banner::Choice> nextSteps(bool mayRepairAll);
    void announcePreview(const Revision& preview);
    void announceEdit(const Revision& revision);
    void announceFailure(const std::string& message);
    void announceStop(const std::string& message);
    void announceSave(const Saved& saved);

    Document& m_document;
    Workspace& m_workspace;
    const Views& m_views;
    Banner& m_banner;
    /// The next outcome then goes to the pass editor too.
    bool m_isRunningScript = false;
};

} // namespace gm
