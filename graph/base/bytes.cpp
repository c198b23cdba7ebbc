#include "base/bytes.h"

#include "base/containers.h"

namespace gm {
namespace {

constexpr std::size_t kLargestCopiedPiece = 4096;
/// A tail that grew without end would be copied at each doubling.
constexpr std::size_t kLongestTail = std::size_t{1} << 20;

} // namespace

Bytes::Bytes(std::string content)
{
    auto owner = std::make_shared<const std::string>(std::move(content));
    m_view = *owner;
    m_owner = std::move(owner);
}

void Rope::append(std::string_view text)
{
    if (!m_tail.empty() && m_tail.size() + text.size() > kLongestTail) {
        m_sealed.emplace_back(std::move(m_tail));
        m_tail.clear();
        m_tail.reserve(kLongestTail);
    }
    m_tail += text;
    m_size += text.size();
}

void Rope::append(const Bytes& bytes)
{
    if (bytes.size() <= kLargestCopiedPiece) {
        append(bytes.view());
        return;
    }
    if (!m_tail.empty())
        m_sealed.emplace_back(std::move(m_tail));
    m_tail.clear();
    m_sealed.push_back(bytes);
    m_size += bytes.size();
}

void Rope::append(const Rope& other)
{
    for (const Bytes& piece : other.m_sealed)
        append(piece);
    append(std::string_view(other.m_tail));
}

void Rope::append(Rope&& other)
{
    for (const Bytes& piece : other.m_sealed)
        append(piece);
    append(Bytes(std::move(other.m_tail)));
}

std::vector<std::string_view> Rope::pieces() const
{
    std::vector<std::string_view> views = mapped(m_sealed, &Bytes::view);
    views.emplace_back(m_tail);
    return views;
}

std::string Rope::flatten() const
{
    std::string whole;
    whole.reserve(m_size);
    for (const std::string_view piece : pieces())
        whole += piece;
    return whole;
}

} // namespace gm
