clwitness_library(render clwitness_base clwitness_model nlohmann_json::nlohmann_json)

include(embed.cmake)
clwitness_read_assets(SCRIPT dom.js charts.js tables.js main.js)
clwitness_read_assets(STYLE page.css)
clwitness_read_assets(PAGE page.html)
string(CONFIGURE "${PAGE}" PAGE @ONLY)
clwitness_embed(clwitness_render Page "${PAGE}")
