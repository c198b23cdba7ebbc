#pragma once

#include "deploy/job/job_result.h"
#include "deploy/package/host_file.h"

namespace gm {

/// What a program has to do to use the files of a job, which must outlive it.
class Host {
public:
    explicit Host(const JobResult& job);

    /// One, or the parts of a chain in their order. None if no model was written.
    const std::vector<HostFile>& files() const { return m_files; }
    bool isChain() const { return m_files.size() > 1; }
    /// Of the whole.
    const Analysis& model() const { return *m_model; }
    const HostInterface& interface() const { return m_interface; }
    /// Null if the job has none.
    const Sample* sample() const { return m_sample.get(); }

    /// Whether each file has a function that loads it.
    bool hasCode() const;
    /// Those functions, and load_model.
    void addCodeTo(PythonScript& script) const;

    /// A value of the model, as the host feeds or gets it.
    template <typename TensorOrShape>
    TensorOrShape asHeld(const HostTensor& tensor, const TensorOrShape& value, int rank) const
    {
        return holdsChannelsFirst(tensor, rank) ? withChannels(value, Channels::First) : value;
    }

private:
    bool holdsChannelsFirst(const HostTensor& tensor, int rank) const;
    /// Whether a part that does not move its channels takes or gives it too.
    bool isSharedWithTensorFlow(const std::string& name) const;
    std::string describePart(std::size_t nth) const;
    std::string describeTensors() const;
    /// The last lines of load_model, which has the function `run` by then.
    std::string handOut(PythonScript& script) const;

    const JobResult& m_job;
    std::shared_ptr<const Analysis> m_model;
    std::shared_ptr<const Sample> m_sample;
    std::vector<HostFile> m_files;
    HostInterface m_interface;
};

/// For the report and the window. Each is empty if the target has none.
struct LoadingCode {
    /// For a package, it is the first half of run.py.
    std::string python;
    std::string cpp;
};

LoadingCode loadingCodeOf(const JobResult& job);

} // namespace gm
