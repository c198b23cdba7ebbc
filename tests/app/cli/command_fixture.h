#pragma once

#include "support/helpers.h"

#include "cli/command_line.h"

#include <nlohmann/json.hpp>

namespace gm {

struct Answer {
    int status = 0;
    std::string out;
    std::string err;

    nlohmann::json json() const { return nlohmann::json::parse(out); }
};

inline Answer run(std::vector<std::string> arguments)
{
    std::ostringstream out;
    std::ostringstream err;
    const int status = runCommandLine(std::move(arguments), out, err);
    return {status, out.str(), err.str()};
}

class CommandLine : public testing::Test {
protected:
    /// Or the search for runtimes would find this machine's.
    CommandLine()
    {
        // NOLINTBEGIN(concurrency-mt-unsafe): no thread runs yet.
        setenv("HOME", std::filesystem::path(home / "").parent_path().c_str(), 1);
        for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_EXE", "MAMBA_ROOT_PREFIX", "MODEL_OPTIMIZER",
                                 "INTEL_OPENVINO_DIR", "GRAPHMEDIC_RUNTIMES"})
            unsetenv(name);
        // NOLINTEND(concurrency-mt-unsafe)
    }

    const Scratch home;
    const Scratch scratch;
    const OwnConfiguration configuration;
    const std::string sample = scratch.write("modèle 1.pb", contentOf(samplePath()));
    const std::string output = scratch / "out.pb";
    const std::string beyondRepair =
        scratch.write("bad.pb", sketchToBytes("y = Neg(gone) \n z = NoOp() {device: /gpu:0}"));
};

} // namespace gm
