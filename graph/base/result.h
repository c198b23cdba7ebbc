#pragma once

#include <fmt/core.h>
#include <tl/expected.hpp>

#include <string>

namespace gm {

/// A sentence for the user that names the cause.
struct Error {
    std::string message;
};

template <typename T = void>
using Result = tl::expected<T, Error>;

template <typename... Args>
tl::unexpected<Error> fail(fmt::format_string<Args...> format, Args&&... args)
{
    return tl::unexpected(Error{fmt::format(format, std::forward<Args>(args)...)});
}

/// Hands the error of a failed result on to a result of another type.
template <typename T>
tl::unexpected<Error> failure(const Result<T>& result)
{
    return tl::unexpected(result.error());
}

} // namespace gm
