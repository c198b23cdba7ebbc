#pragma once

// The two files of a package by which it checks itself.

#include "deploy/job/job_result.h"

namespace gm {

struct SelfCheck {
    /// run.py
    std::string script;
    /// Those of sample.npz; none if the model has not run.
    std::map<std::string, Tensor> arrays;
    /// runner.py; empty unless the script needs it.
    Bytes runner;
    /// A sentence, where the outputs are not those of the original.
    std::string caveat;
};

SelfCheck selfCheckOf(const JobResult& job);

} // namespace gm
