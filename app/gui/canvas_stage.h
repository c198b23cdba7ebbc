#pragma once

#include <QSplitter>

#include <string>

class QLabel;

namespace gm {

class Canvas;
class Document;
struct Revision;

/// Shows the document on the canvas. A model that it is compared with stands on the left, and moves along.
class CanvasStage : public QSplitter {
public:
    explicit CanvasStage(Document& document);
    ~CanvasStage() override;

    Canvas& canvas() const { return *m_canvas; }

    void reset();
    void showState();
    /// The signature that the network starts from.
    void chooseSignature(const std::string& name);

private:
    void showEarlier(const Revision& shown);
    void followEdit(const Revision& revision);
    void moveAlong(const Canvas& leader, Canvas& follower);

    Document& m_document;
    Canvas* m_canvas;
    Canvas* m_earlier;
    QLabel* m_earlierTitle;
    QLabel* m_laterTitle;
    std::string m_signature;
    bool m_isMovingAlong = false;
};

} // namespace gm
