#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gm {

/// An immutable slice of a buffer or mapped file, which it keeps alive.
class Bytes {
public:
    Bytes() = default;
    Bytes(std::shared_ptr<const void> owner, std::string_view view) : m_owner(std::move(owner)), m_view(view) {}
    explicit Bytes(std::string content);

    std::string_view view() const { return m_view; }
    std::size_t size() const { return m_view.size(); }
    bool empty() const { return m_view.empty(); }

    /// `part` must lie inside this slice.
    Bytes share(std::string_view part) const { return {m_owner, part}; }

    friend bool operator==(const Bytes& left, const Bytes& right)
    {
        return left.size() == right.size() &&
               (left.m_view.data() == right.m_view.data() || left.m_view == right.m_view);
    }

private:
    std::shared_ptr<const void> m_owner;
    std::string_view m_view;
};

/// Output under construction. Large pieces are referenced, so weights go from file to file without a copy.
class Rope {
public:
    Rope() = default;
    explicit Rope(const Bytes& bytes) { append(bytes); }

    void append(std::string_view text);
    void append(const Bytes& bytes);
    void append(const Rope& other);
    void append(Rope&& other);

    std::size_t size() const { return m_size; }
    /// Valid until the rope changes.
    std::vector<std::string_view> pieces() const;
    std::string flatten() const;

private:
    std::vector<Bytes> m_sealed;
    std::string m_tail;
    std::size_t m_size = 0;
};

} // namespace gm
