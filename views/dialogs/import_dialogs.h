#pragma once

// What a Keras file may need of the user. Each returns when its dialog closes.

#include <QWidget>

#include <filesystem>

namespace gm {

/// Shows the code, a line for each piece. Cancel is the default.
bool askToTrust(QWidget* parent, const std::string& message, const std::vector<std::string>& code);

/// Says what is missing, and asks for the file. Empty if the user cancels.
std::filesystem::path askForMissingFile(QWidget* parent, const QString& title, const std::string& message,
                                        const QString& hint);

} // namespace gm
