#pragma once

#include "app/gui/window_fixture.h"

#include <QAbstractButton>
#include <QComboBox>
#include <QTextBrowser>
#include <QTreeWidget>

namespace gm {

/// Drives the targets and the deployment dialog, and counts the clicks.
class Deployment : public Window {
protected:
    static void waitFor(const std::function<bool()>& isThere)
    {
        ASSERT_TRUE(QTest::qWaitFor(isThere, 10 * kPatienceMilliseconds));
    }

    void clickOn(const QString& name)
    {
        ++clicks;
        waitFor([&] { return find(name).isVisible() && find(name).isEnabled(); });
        QTest::mouseClick(&find(name), Qt::LeftButton);
    }

    void clickOnRow(QAbstractItemView& list, const QString& title)
    {
        ++clicks;
        const QModelIndexList rows =
            list.model()->match(list.model()->index(0, 0), Qt::DisplayRole, title, 1, Qt::MatchContains);
        ASSERT_FALSE(rows.isEmpty()) << title.toStdString();
        QTest::mouseMove(list.viewport(), list.visualRect(rows.front()).center());
        QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualRect(rows.front()).center());
    }

    void openDialog()
    {
        settle();
        clickOn("prepareForDeployment");
        find("deployment").activateWindow();
        ASSERT_TRUE(QTest::qWaitForWindowActive(&find("deployment")));
        waitForPlan();
    }

    void closeDialog()
    {
        QTest::mouseClick(find("deployment").findChild<QWidget*>("close"), Qt::LeftButton);
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        activate();
        settle();
    }

    void chooseInDialog(const QString& target)
    {
        clickOn("deploymentTarget");
        // A list ignores a release that follows its opening at once.
        QTest::qWait(QApplication::doubleClickInterval() + 50);
        clickOnRow(*find<QComboBox>("deploymentTarget").view(), target);
        waitForPlan();
    }

    void waitForPlan()
    {
        waitFor([&] { return textOf("planStatus") != "Trying the steps…"; });
    }

    void fillIn(const QString& field, const std::string& text)
    {
        find("deployment").activateWindow();
        find(field).setFocus();
        waitFor([&] { return find(field).hasFocus(); });
        paste(QString::fromStdString(text));
        waitForPlan();
    }

    /// What the dialog says at the end.
    std::string outcome()
    {
        waitFor([&] { return find("openReport").isVisible() || find("goBack").isVisible(); });
        return find<QTextBrowser>("jobResult").toPlainText().toStdString();
    }

    int clicks = 0;
};

} // namespace gm
