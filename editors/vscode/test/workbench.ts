// What a person does and sees in VS Code's window.

import { setTimeout } from "node:timers/promises";
import type { FrameLocator, Locator, Page } from "playwright-core";

const TIMEOUT_MS = 60_000;
const BRIEFLY = { timeout: 3000 };

/** Repeats an attempt until it does not throw. */
export async function eventually<T>(attempt: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await setTimeout(200);
    }
  }
}

export class Workbench {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
    page.setDefaultTimeout(TIMEOUT_MS);
  }

  get editor(): Locator {
    return this.page.locator(".editor-group-container").first().locator(".view-lines");
  }

  /** The visible results or graph. */
  get panel(): FrameLocator {
    return this.page
      .locator("iframe.webview.ready:visible")
      .contentFrame()
      .frameLocator("#active-frame");
  }

  /** Waits for an element that has the text. */
  async sees(selector: string, hasText: string | RegExp = ""): Promise<void> {
    await this.page.locator(selector, { hasText }).first().waitFor();
  }

  async open(name: string): Promise<void> {
    // A file opens in the column that has the focus.
    await this.page
      .locator(".editor-group-container")
      .first()
      .click({ position: { x: 300, y: 300 } });
    await this.page.getByRole("treeitem", { name, exact: false }).first().dblclick();
    await this.page.locator(`.monaco-editor.focused[data-uri$="/${name}"]`).waitFor();
  }

  /** Types at the end of a line. It goes there by keys, since an open hover can take a click. */
  async append(line: number, text: string): Promise<void> {
    await this.page.keyboard.press("Control+G");
    await this.page.locator(".quick-input-box input").fill(`:${line}`);
    await this.row(`line ${line}`).click();
    await this.sees(".statusbar-item", `Ln ${line},`);
    await this.page.locator(".monaco-editor.focused[data-uri]").waitFor();
    await this.page.keyboard.press("End");
    await this.page.keyboard.insertText(text);
  }

  /** Types over a whole line. */
  async retype(line: number, text: string): Promise<void> {
    await this.append(line, "");
    await this.page.keyboard.press("Shift+Home");
    await this.page.keyboard.insertText(text);
  }

  /** Waits for an element of the visible results or graph. */
  seesInPanel(selector: string, hasText: string | RegExp): Promise<void> {
    return eventually(() => this.panel.locator(selector, { hasText }).first().waitFor(BRIEFLY));
  }

  async command(title: string): Promise<void> {
    // The palette lists only the commands that apply at the moment when it opens.
    await eventually(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.locator(".command-center-center").click(BRIEFLY);
      await this.page.locator(".quick-input-box input").fill(`>${title}`, BRIEFLY);
      await this.row(title).waitFor(BRIEFLY);
    });
    await this.row(title).click();
  }

  row(hasText: string): Locator {
    return this.page.locator(".quick-input-list .monaco-list-row", { hasText }).first();
  }

  /** Presses a button above an editor or a panel. */
  async press(label: string): Promise<void> {
    await this.page.locator(`.editor-actions [aria-label^="${label}"]`).click();
  }

  /** Answers a dialog that asks for a file or a folder. */
  async answerPath(path: string): Promise<void> {
    const input = this.page.locator(".quick-input-box input");
    await this.row("..").waitFor();
    await input.fill(path);
    await eventually(async () => {
      if (await input.isVisible()) {
        await this.page.locator(".quick-input-action .monaco-button").first().click(BRIEFLY);
      }
      await input.waitFor({ state: "hidden", ...BRIEFLY });
    });
  }

  /** The text that appears when the mouse rests on an element. */
  hover(target: Locator): Promise<string> {
    return eventually(async () => {
      await this.page.mouse.move(0, 0);
      const box = await target.boundingBox(BRIEFLY);
      await this.page.mouse.move((box?.x ?? 0) + (box?.width ?? 0) - 3, (box?.y ?? 0) + 8, {
        steps: 3,
      });
      return this.page.locator(".monaco-hover:visible").first().innerText(BRIEFLY);
    });
  }

  /** Saves a picture where SCREENSHOTS names a folder. */
  async screenshot(name: string): Promise<void> {
    if (process.env.SCREENSHOTS) {
      await setTimeout(1000);
      await this.page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
    }
  }
}
