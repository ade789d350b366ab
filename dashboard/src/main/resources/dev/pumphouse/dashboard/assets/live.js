// Keeps a page current. htmx fetches it again each second, and this changes only what differs, so
// that scroll positions, focus, open details and selected text all stay as they are.
"use strict";

Object.assign(htmx.config, {
  allowEval: false,
  allowScriptTags: false,
  includeIndicatorStyles: false,
  historyEnabled: false,
  timeout: 15000,
  // 409 carries the reason why an action was rejected.
  responseHandling: [{ code: "200|409", swap: true }, { code: "...", swap: false, error: true }],
});

htmx.defineExtension("live", {
  handleSwap(style, page, fragment) {
    const focused = document.activeElement;
    const scrolledUp = listLogs().filter((log) => !isScrolledToEnd(log));
    const frozen = findSelectedPart();
    page.querySelectorAll(".frozen").forEach((part) => part.classList.remove("frozen"));
    updateNode(page, fragment.firstElementChild, frozen);
    frozen?.classList.add("frozen");
    listLogs().filter((log) => !scrolledUp.includes(log)).forEach(scrollToEnd);
    if (focused !== document.activeElement) {
      focused.focus({ preventScroll: true }); // A node loses focus when it is moved.
    }
    htmx.process(page);
    return true;
  },
});

/** Returns the card that contains the selection. Updates skip that card until the selection is cleared. */
function findSelectedPart() {
  const selection = getSelection();
  if (selection.isCollapsed) {
    return null;
  }
  const node = selection.getRangeAt(0).commonAncestorContainer;
  const element = node instanceof Element ? node : node.parentElement;
  return element.closest(".card, .heading") ?? document.getElementById("main");
}

function updateNode(node, source, frozen) {
  if (!(node instanceof Element)) {
    if (node.nodeValue !== source.nodeValue) {
      node.nodeValue = source.nodeValue;
    }
  } else if (node !== frozen && !source.hasAttribute("data-keep") && !node.isEqualNode(source)) {
    updateAttributes(node, source);
    updateChildren(node, source, frozen);
  }
}

function updateAttributes(element, source) {
  for (const name of element.getAttributeNames()) {
    if (!source.hasAttribute(name) && name !== "open") {
      element.removeAttribute(name);
    }
  }
  for (const { name, value } of source.attributes) {
    if (element.getAttribute(name) !== value) {
      element.setAttribute(name, value);
    }
  }
}

/** Pairs children by id, or else by node name and order. */
function updateChildren(parent, source, frozen) {
  const getKey = (node) => `${node.nodeName} ${node.id ?? ""}`;
  const unpaired = Map.groupBy([...parent.childNodes].reverse(), getKey);
  const pairs = [...source.childNodes].map((child) => [unpaired.get(getKey(child))?.pop(), child]);

  const kept = new Set();
  for (const stale of [...unpaired.values()].flat()) {
    if (stale.contains(frozen) || (stale.nodeName === "TR" && stale.contains(document.activeElement))) {
      kept.add(stale);
    } else {
      stale.remove();
    }
  }

  // Elements are placed first and text around them, so that white space never makes one move.
  let next = parent.firstElementChild;
  for (const [old, child] of pairs.filter(([, child]) => child instanceof Element)) {
    while (kept.has(next)) {
      next = next.nextElementSibling;
    }
    if (old !== undefined && old === next) {
      next = next.nextElementSibling;
    } else {
      parent.insertBefore(old ?? child, next);
    }
  }
  let after = null;
  for (const [old, child] of pairs.reverse()) {
    const node = old ?? child;
    if (!(node instanceof Element) && (node.parentNode !== parent || node.nextSibling !== after)) {
      parent.insertBefore(node, after);
    }
    if (old !== undefined) {
      updateNode(old, child, frozen);
    }
    after = node;
  }
}

function listLogs() {
  return [...document.querySelectorAll(".log")];
}

function isScrolledToEnd(element) {
  return element.scrollHeight - element.scrollTop - element.clientHeight < 4;
}

function scrollToEnd(element) {
  element.scrollTop = element.scrollHeight;
}

const poller = document.getElementById("poller");
poller.addEventListener("htmx:beforeRequest", (event) => {
  if (document.hidden) {
    event.preventDefault();
  }
});
document.addEventListener("htmx:afterRequest", (event) => {
  document.getElementById("unreachable").hidden = event.detail.successful === true;
});
document.querySelector("#filters select")?.addEventListener("change", (event) => {
  event.target.form.requestSubmit();
});
listLogs().forEach(scrollToEnd);
document.querySelector(".bar [aria-current]").scrollIntoView({ block: "nearest", inline: "center" });

// The cookie has the secret now. Remove it from the URL, which may be bookmarked or seen.
const address = new URL(location.href);
address.searchParams.delete("secret");
history.replaceState(null, "", address);
