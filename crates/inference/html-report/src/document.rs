//! Joins the markup, the style, the scripts and the content into one file.

use serde_json::Value;

/// The page may load nothing.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";
const BODY: &str = include_str!("../page/body.html");
const STYLES: [&str; 3] = [
    include_str!("../page/theme.css"),
    include_str!("../page/layout.css"),
    include_str!("../page/plots.css"),
];
/// Each comes after those that it imports. They share one scope, so their top-level names differ.
const MODULES: [&str; 19] = [
    include_str!("../page/dom.js"),
    include_str!("../page/format.js"),
    include_str!("../page/statistics.js"),
    include_str!("../page/fit.js"),
    include_str!("../page/choice.js"),
    include_str!("../page/controls.js"),
    include_str!("../page/plot.js"),
    include_str!("../page/interval-plot.js"),
    include_str!("../page/chain-plots.js"),
    include_str!("../page/overview.js"),
    include_str!("../page/table.js"),
    include_str!("../page/chains.js"),
    include_str!("../page/intervals.js"),
    include_str!("../page/pairs.js"),
    include_str!("../page/sampler.js"),
    include_str!("../page/loo.js"),
    include_str!("../page/check-plots.js"),
    include_str!("../page/checks.js"),
    include_str!("../page/main.js"),
];

/// A webview can give the one `<style>` and the one `<script>` a nonce by replacing those tags.
pub fn assemble(content: &Value, findings: &Value, graph: &str) -> String {
    let (style, script) = (STYLES.concat(), MODULES.map(without_linkage).concat());
    let body = BODY.replace("<!-- graph -->", graph);
    // In JSON a `<` can only be inside a string, where its escape means the same.
    let [content, findings] = [content, findings].map(|it| it.to_string().replace('<', "\\u003c"));
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>Stan report</title>\n<style>\n{style}</style>\n</head>\n<body>\n{body}\
         <script type=\"application/json\" id=\"content\">{content}</script>\n\
         <script type=\"application/json\" id=\"findings\">{findings}</script>\n\
         <script>\n\"use strict\";\n{{\n{script}}}\n</script>\n</body>\n</html>\n"
    )
}

/// A module without its imports and the word `export`.
fn without_linkage(module: &str) -> String {
    let code = module.rsplit_once(".js\";").map_or(module, |(_, code)| code);
    code.replace("\nexport ", "\n")
}
