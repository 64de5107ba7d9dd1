// Reports in Chromium. STAN_LS is the executable, and the VS Code extension's packages are used.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, before } = require("node:test");
const { chromium } = require("../../editors/vscode/node_modules/playwright-core");

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "stan-html-report-"));
let browser;

before(async () => {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  browser = await chromium.launch({ executablePath, args });
});

after(async () => {
  await browser.close();
  fs.rmSync(folder, { recursive: true });
});

function write(name, text) {
  fs.writeFileSync(path.join(folder, name), text);
  return name;
}

/** What the command prints. */
function call(command) {
  return execFileSync(process.env.STAN_LS, command, { cwd: folder, encoding: "utf8" });
}

function report(command) {
  call([...command, "--report", "report.html"]);
  return fs.readFileSync(path.join(folder, "report.html"), "utf8");
}

/** Opens it under a webview's policy. The test fails on any error or refusal in the page. */
async function openReport(context, command, width = 1280) {
  const policy = "default-src 'none'; script-src 'nonce-abc'; style-src 'nonce-abc'";
  const html = report(command)
    .replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="${policy}">`)
    .replace(/<(script|style)>/g, '<$1 nonce="abc">');
  const page = await browser.newPage({ viewport: { width, height: 720 } });
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => complaints.push(message.text()));
  context.after(async () => {
    await page.close();
    assert.deepEqual(complaints, []);
  });
  await page.setContent(html);
  return page;
}

module.exports = { call, folder, openReport, report, write };
