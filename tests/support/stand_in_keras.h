#pragma once

#include "support/helpers.h"

#include "formats/save.h"

namespace gm {

/// A Python that answers as the import script does. It goes by words in the Keras file: lambda, custom, hang, crash.
class StandInKeras {
public:
    StandInKeras()
    {
        const Snapshot graph =
            parseSketch("x = Placeholder() {dtype: float32, shape: [1, 4]} \n y = Tanh(x) {T: float32}");
        EXPECT_TRUE(saveModel(graph, savedModel,
                              {Format{Container::SavedModel}, {.inputs = {{"x", "x:0"}}, .outputs = {{"y", "y:0"}}}}));
    }

    static std::string fileWith(const std::string& words) { return "\x89HDF\r\n\x1a\n" + words; }
    int starts() const { return static_cast<int>(contentOf(m_log).size()); }

private:
    Scratch m_folder;
    std::string m_log = m_folder.write("starts", "");

public:
    const std::string savedModel = m_folder / "exported";
    const std::string python = m_folder.writeProgram("python", "home=" + m_folder / "" + R"(
        printf . >>"$home/starts"; cd "$2"; code=
        echo "Loading the model in Keras" >>progress
        has() { grep -rqa "$1" model*; }
        answer() { echo "$1" >answer.json; exit; }
        has hang && sleep 60
        has crash && kill -SEGV $$
        has custom && grep -q '"custom_objects":""' request.json &&
            answer '{"refusal": "uses the custom object Twice", "needs": "custom-objects"}'
        has lambda && code='"scale: its function is <b>bytecode"' && grep -q '"trusts_code":false' request.json &&
            answer "{\"refusal\": \"holds code\", \"needs\": \"consent\", \"code\": [$code]}"
        cp -r "$home/exported" export
        answer "{\"code\": [$code]}"
    )");
};

} // namespace gm
