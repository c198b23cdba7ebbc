#pragma once

#include "deploy/job/deployment_plan.h"

#include <QWidget>

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QTreeWidget;

namespace gm {

/// Asks for a target and for what else its plan lacks, and lists the steps for consent.
class DeploymentForm : public QWidget {
    Q_OBJECT

public:
    DeploymentForm(const Diagnosis& model, QString stem);

    DeploymentChoices choices() const;
    const std::optional<DeploymentPlan>& plan() const { return m_plan; }
    std::filesystem::path output() const;
    /// Nothing stands in the way, and every step has its consent.
    bool isReady() const;
    /// Asks, if there are any of those names.
    bool mayReplaceFiles();

    void showPlanning();
    void showPlan(const Result<DeploymentPlan>& plan);
    void showRuntime(const QString& text);

signals:
    void targetChanged();
    void choicesChanged();
    void readinessChanged();
    void checkpointRequested();
    void runtimesRequested();

private:
    void addEnds(const Analysis& model);
    void listInputs();
    void listSteps();
    void proposeOutput();
    void showStatus();
    bool lacksConsent() const;

    std::vector<TargetPtr> m_targets;
    std::shared_ptr<const Library> m_library;
    QString m_stem;
    QFormLayout* m_form;
    QComboBox* m_target;
    QComboBox* m_signature = nullptr;
    QLineEdit* m_outputs = nullptr;
    QString m_usualOutputs;
    std::map<std::string, QLineEdit*> m_shapes;
    QWidget* m_checkpoint;
    QLabel* m_runtime;
    QLineEdit* m_output;
    QString m_proposedOutput;
    /// Nothing while the name is the proposed one.
    std::optional<std::string> m_plannedEnding;
    QTreeWidget* m_steps;
    QLabel* m_status;
    /// By the text of a step: what the user has ticked or unticked.
    std::map<QString, bool> m_consents;
    std::optional<DeploymentPlan> m_plan;
};

} // namespace gm
