#pragma once

#include "panels/node_list.h"
#include "script/run_pass.h"

namespace gm {

/// What some passes did, node by node, and what they declined.
class ChangesPanel : public NodeList {
public:
    explicit ChangesPanel(QWidget* parent = nullptr);

    void showChanges(const Snapshot& before, const Snapshot& after, const std::vector<PassReport>& reports);
};

} // namespace gm
