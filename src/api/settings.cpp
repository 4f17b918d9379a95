#include "api/settings.h"

#include <algorithm>

#include "core/parallel.h"
#include "core/text.h"

namespace dusknet::api {

Settings::Settings(const char* const* list, std::initializer_list<std::string_view> groups) {
    std::vector<std::string> known;
    for (const std::string_view group : groups)
        for (const std::string_view key : split(group, " ")) known.emplace_back(key);

    for (; list != nullptr && *list != nullptr; ++list) {
        const std::string_view setting = *list;
        const size_t equals = setting.find('=');
        const std::string key(trim(setting.substr(0, equals)));
        const std::string value(equals == std::string_view::npos ? "1" : trim(setting.substr(equals + 1)));
        if (std::ranges::count(known, key) == 0)
            fail("settings: this function has no setting \"{}\"{}", key, suggestion(key, known));
        if (key.starts_with("from_")) {
            if ((key == "from_cfg") != (donor_files.size() % 2 == 0))
                fail("settings: each from_cfg= comes just before its from_weights=");
            donor_files.emplace_back(value);
        } else {
            keys.replace({key, value, "settings"});
        }
    }
    if (donor_files.size() % 2 != 0) fail("settings: the last from_cfg= has no from_weights=");
    if (keys.has("gpu")) keys.replace({"i", std::to_string(keys.integer("gpu", {.min = 0})), "settings"});
    threads = {keys.integer("threads", {.fallback = thread_count(), .min = 1, .max = 1024}), !keys.has("threads")};
    keys.remove("threads");  // CoreShare applies it
}

}  // namespace dusknet::api
