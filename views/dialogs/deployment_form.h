#pragma once

#include "deploy/job/deployment_plan.h"

#include <QWidget>

class QCheckBox;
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
    /// With `cuts`, it starts out splitting the model, through those tensors if there are any.
    DeploymentForm(const Diagnosis& model, QString stem, const std::optional<std::vector<std::string>>& cuts);

    DeploymentChoices choices() const;
    const std::optional<DeploymentPlan>& plan() const { return m_plan; }
    /// The folder of the package.
    std::filesystem::path output() const;
    /// Nothing stands in the way, and every step has its consent.
    bool isReady() const;
    /// Asks, if the folder has a package.
    bool mayReplaceFiles();

    void showPlanning();
    void showPlan(const Result<DeploymentPlan>& plan, bool keepsEarlierRepairs);
    void showRuntime(const QString& text);

signals:
    void targetChanged();
    void choicesChanged();
    void readinessChanged();
    void checkpointRequested();
    void cutRequested();
    void runtimesRequested();

private:
    void addEnds(const Analysis& model);
    void addConversion();
    void offerConversions();
    bool lacksCalibration() const;
    std::string describePackage() const;
    void listInputs();
    void listSteps();
    void proposeOutput();
    void showStatus();
    bool lacksConsent() const;

    std::vector<TargetPtr> m_targets;
    std::shared_ptr<const Library> m_library;
    Dialect m_dialect;
    QString m_stem;
    QFormLayout* m_form;
    QComboBox* m_target;
    QComboBox* m_signature = nullptr;
    QLineEdit* m_outputs = nullptr;
    QString m_usualOutputs;
    std::map<std::string, QLineEdit*> m_shapes;
    QCheckBox* m_splits;
    std::vector<std::string> m_cuts;
    QComboBox* m_precision;
    QLineEdit* m_calibration;
    QCheckBox* m_selectOps;
    QCheckBox* m_detectionLayer;
    QWidget* m_checkpoint;
    QLabel* m_runtime;
    QLineEdit* m_output;
    QString m_proposedOutput;
    QTreeWidget* m_steps;
    QLabel* m_status;
    /// By the text of a step: what the user has ticked or unticked.
    std::map<QString, bool> m_consents;
    std::optional<DeploymentPlan> m_plan;
    bool m_keepsEarlierRepairs = false;
};

} // namespace gm
