#include "app/gui/window_fixture.h"

#include "editors/code_editor.h"
#include "script/library.h"

#include <QPlainTextEdit>
#include <QTabWidget>

namespace gm {
namespace {

TEST_F(Window, ThePassEditorSaysWhyARuleDoesNotMatchTheSelectedNode)
{
    openSketch("x = Placeholder() {dtype: float32, shape: [2,2]} \n gate = Sigmoid(x) \n swish = Mul(x, gate) \n"
               "squash = Tanh(swish) \n other = Mul(swish, squash)");
    replaceScript("rewrite 'swish' { match = function(x) return x * Sigmoid(x) end, function(x) return x end }");
    const auto explanationAt = [&](const char* node) {
        search(node);
        settle();
        return find<QPlainTextEdit>("ruleExplanation").toPlainText().toStdString();
    };
    EXPECT_EQ(explanationAt("other"),
              "At other:\nswish does not match: squash has the op Tanh, where the pattern has Sigmoid.");
    EXPECT_EQ(explanationAt("swish"), "At swish:\nswish matches.");
}

TEST_F(Window, ThePassEditorOpensTheRulesOfATargetAtTheRuleOfAFinding)
{
    openSketch(R"(x = Placeholder() {dtype: float32, shape: [1,2,3]}
        order = Const() {dtype: int32, values: [0, 2, 1]}
        swapped = Transpose(x, order)
        y = LogSoftmax(swapped))");
    window->document().setTarget(window->document().library()->targets().find("openvino").value());
    settle();
    click(find("editPass"));
    const auto& editor = dynamic_cast<CodeEditor&>(*find<QTabWidget>("passTabs").currentWidget());
    int line = 0;
    int column = 0;
    editor.getCursorPosition(&line, &column);
    EXPECT_THAT(editor.text(line).toStdString(), HasSubstr("\"openvino-log-softmax-axis\""));
}

} // namespace
} // namespace gm
