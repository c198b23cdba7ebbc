#pragma once

#include "deploy/verify/verify.h"
#include "support/view_hub.h"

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

    explicit VerifyPanel(ViewHub& hub);

    VerifyOptions options() const;
    bool comparesWithOriginal() const;
    /// Those that have been typed in.
    void rememberRuntimes() const;
    /// A target whose runtime is not the format's own gets a field for it.
    void setTarget(const Target& target, Dialect dialect);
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

private:
    QLayout* makeResults();
    /// Each with the name that it is remembered under.
    std::array<std::pair<QLineEdit*, std::string>, 2> keptFields() const;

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
