#pragma once

#include "deploy/verify/verify.h"

#include <QWidget>

class QCheckBox;
class QFormLayout;
class QLineEdit;
class QTextBrowser;

namespace gm {

/// Asks for the user's runtime, and shows what it made of the model.
class VerifyPanel : public QWidget {
    Q_OBJECT

public:
    enum class Found : std::uint8_t { Nothing, Difference, Part };

    explicit VerifyPanel(QWidget* parent = nullptr);

    VerifyOptions options() const;
    /// Those that have been typed in.
    void rememberRuntimes() const;
    /// A target whose runtime is not the format's own gets a field for it.
    void setTarget(const Target& target, Dialect dialect);
    bool comparesWithOriginal() const;
    /// Null while the present state of the model has not been verified.
    void showVerification(const Verification* verification);
    /// Of a search that goes on from the verification, and stands above it.
    void showOutcome(const std::vector<std::string>& lines, Found found = Found::Nothing);

signals:
    void locateRequested();
    void reduceRequested(bool anonymizes);
    void savePartRequested();
    void differenceChosen();
    void verifyRequested();
    void addTargetRequested();
    void causeChosen(const std::string& cause, std::string_view target);

private:
    QWidget* makeResults();

    QLineEdit* m_python;
    QLineEdit* m_openVino;
    QLineEdit* m_runtime;
    QFormLayout* m_form;
    QLineEdit* m_inputs;
    QCheckBox* m_compares;
    QTextBrowser* m_result;
    QString m_verified;
    Explanation m_explanation;
    std::string m_targetName;
    /// The target that the Python is remembered for.
    std::string m_pythonOwner = defaultTarget()->name;
};

} // namespace gm
