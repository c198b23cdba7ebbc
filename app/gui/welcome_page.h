#pragma once

#include <QScrollArea>

namespace gm {

class FileActions;

/// What the window shows while no model is open: recent files, and a sample for each story.
class WelcomePage : public QScrollArea {
public:
    WelcomePage(FileActions& files, const QStringList& recentFiles, QWidget* parent = nullptr);
};

} // namespace gm
