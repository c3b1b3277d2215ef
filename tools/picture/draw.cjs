// Reads a job as JSON on standard input, and writes one PNG for each of its pictures.
const fs = require("node:fs");
const { createRequire } = require("node:module");

// In Slack `verbatim` only stops automatic links, but the renderer would drop all formatting.
const job = JSON.parse(fs.readFileSync(0, "utf8"), (key, value) => key !== "verbatim" && value);
const installed = createRequire(`${job.packages}/`);
const { createElement: h } = installed("react");
const { renderToStaticMarkup } = installed("react-dom/server");
const { Message } = installed("slack-blocks-to-jsx");
const read = (file, encoding) => fs.readFileSync(`${job.packages}/node_modules/${file}`, encoding);

const fonts = ["400-normal", "400-italic", "700-normal"].map((face) => {
  const [weight, style] = face.split("-");
  const data = read(`@fontsource/lato/files/lato-latin-${face}.woff2`, "base64");
  return `@font-face { font-family: Lato; font-weight: ${weight};
    font-style: ${style}; src: url(data:font/woff2;base64,${data}) }`;
});
const css = `${fonts.join("")} ${read("slack-blocks-to-jsx/dist/style.css", "utf8")}
  ${fs.readFileSync(`${__dirname}/frame.css`, "utf8")}`;

function message({ blocks }, number) {
  return h("article", { key: number },
    h("div", { className: "avatar" }, "C"),
    h("div", { className: "body" },
      h("header", null, "Council", h("span", null, "APP")),
      h(Message, { blocks, withoutWrapper: true })));
}

function page({ caption, messages }) {
  const [first, ...replies] = messages.map(message);
  const count = `${replies.length} ${replies.length === 1 ? "reply" : "replies"}`;
  const divider = h("div", { className: "replies" }, count);
  const body = h("main", null, first, divider, ...replies, h("footer", null, caption));
  return `<!doctype html><meta charset="utf-8"><style>${css}</style>${renderToStaticMarkup(body)}`;
}

async function main() {
  const browser = await installed("playwright-core").chromium.launch({
    executablePath: job.chromium,
  });
  const tab = await browser.newPage({ deviceScaleFactor: 2, offline: true });
  for (const picture of job.pictures) {
    await tab.setContent(page(picture));
    await tab.locator("main").screenshot({ path: picture.path, omitBackground: true });
  }
  await browser.close();
}

main();
