#pragma once

#include <QFrame>
#include <QLabel>

#include <functional>

class QHBoxLayout;

namespace gm {

/// A line above the canvas that tells what has just happened, and offers the next step. Unlike a dialog it blocks
/// nothing.
class Banner : public QFrame {
public:
    enum class Tone : std::uint8_t { Neutral, Good, Bad };

    struct Choice {
        QString text;
        std::function<void()> action;
    };

    explicit Banner(const QString& name);

    /// `message` is plain text.
    void announce(Tone tone, const QString& message, const std::vector<Choice>& choices = {});
    QString message() const { return m_message->text(); }

private:
    QLabel* m_message;
    QHBoxLayout* m_buttons;
};

} // namespace gm
