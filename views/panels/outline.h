#pragma once

#include "picture/scope_tree.h"
#include "pipeline/pipeline.h"
#include "support/background_job.h"
#include "support/node_list.h"

#include <set>

namespace gm {

/// A model's inputs and outputs, scopes and functions. Rows are made when their scope is expanded.
class Outline : public NodeList {
public:
    explicit Outline(QWidget* parent = nullptr);

    void setDiagnosis(std::shared_ptr<const Diagnosis> diagnosis);
    bool isLoading() const { return m_job.isRunning(); }

private:
    struct Content;

    void showContent(std::shared_ptr<const Content> content);
    void fill(QTreeWidgetItem* item, ScopeId scope);
    void markFaults(QTreeWidgetItem* item, FaultCount faults) const;

    std::shared_ptr<const Content> m_content;
    /// The user's own choices, which outlast an edit.
    std::map<std::string, bool> m_isExpanded;
    bool m_isFilling = false;
    BackgroundJob m_job;
};

} // namespace gm
