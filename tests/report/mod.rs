//! The HTML report and the model's graph. `page.test.js` drives the report in a browser.

mod graph;
mod page;
