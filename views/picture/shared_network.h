#pragma once

#include "picture/network_picture.h"

#include <mutex>

namespace gm {

/// A network that the first worker to need it projects for all.
class SharedNetwork {
public:
    SharedNetwork(std::shared_ptr<const Diagnosis> diagnosis, NetworkOptions options)
        : m_diagnosis(std::move(diagnosis)), m_options(std::move(options))
    {
    }

    std::shared_ptr<const Network> get() const
    {
        std::call_once(m_once,
                       [this] { m_network = std::make_shared<const Network>(networkOf(*m_diagnosis, m_options)); });
        return m_network;
    }

private:
    std::shared_ptr<const Diagnosis> m_diagnosis;
    NetworkOptions m_options;
    mutable std::once_flag m_once;
    mutable std::shared_ptr<const Network> m_network;
};

} // namespace gm
