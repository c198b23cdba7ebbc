#pragma once

#include "deploy/verify/runtime_search.h"
#include "support/background_job.h"
#include "targets/target_registry.h"

#include <QDialog>

class QLabel;
class QLineEdit;

namespace gm {

/// The settings page for each target's runtime. It looks for those that are not set, and shows the version of each.
class RuntimesDialog : public QDialog {
public:
    RuntimesDialog(const TargetRegistry& targets, QWidget* parent);

    void accept() override;

private:
    struct Row {
        NeededRuntime runtime;
        QLineEdit* path = nullptr;
        QLabel* version = nullptr;
        bool isAsked = false;
    };

    void askNext();

    std::vector<Row> m_rows;
    QLabel* m_problem;
    BackgroundJob m_job;
};

} // namespace gm
