//! The HTML report and the model's graph. The `.test.js` files drive the report in a browser.

mod checks;
mod graph;
mod page;
