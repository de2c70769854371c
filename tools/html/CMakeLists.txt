clwitness_library(html clwitness_report nlohmann_json::nlohmann_json)

include(../render/embed.cmake)
clwitness_read_assets(SCRIPT devices.js witness.js clock.js slices.js timeline.js report.js)
clwitness_embed(clwitness_html Report "${SCRIPT}")
