// Everything here is a nicety: the pages work without it.
(() => {
  const main = document.getElementById("main");
  const offline = document.getElementById("offline");

  const day = { day: "numeric", month: "short", year: "numeric" };
  const minute = { ...day, hour: "2-digit", minute: "2-digit", timeZoneName: "short" };
  const formats = { day, minute, second: { ...minute, second: "2-digit" } };

  function showLocalTimes() {
    for (const time of main.querySelectorAll("time[data-to]")) {
      time.textContent = new Date(time.dateTime).toLocaleString(undefined, formats[time.dataset.to]);
    }
  }

  // A refresh replaces the content, so note the reader's place and return a way back to it.
  function keepPlace() {
    const all = (selector) => [...main.querySelectorAll(selector)];
    const top = (element) => element.getBoundingClientRect().top;
    const folds = all("details[id]").map((each) => [each.id, each.open]);
    const panes = all(".scroll[id]").map((each) => [each.id, each.scrollLeft]);
    const landmarks = all("[id]").filter((each) => each.checkVisibility?.() ?? true);
    const anchors = landmarks
      .map((each) => [each.id, top(each)])
      .sort((a, b) => Math.abs(a[1]) - Math.abs(b[1]));
    const focused = main.contains(document.activeElement) ? document.activeElement : null;
    const twins = () => all(focused.tagName).filter((each) => each.id === focused.id && each.href === focused.href);
    const focusedAt = focused && twins().indexOf(focused);
    const scrolled = window.scrollY > 0;

    return () => {
      const find = (id) => document.getElementById(id);
      for (const [id, open] of folds) find(id)?.toggleAttribute("open", open);
      for (const [id, left] of panes) find(id)?.scrollTo({ left });
      if (focused) twins()[focusedAt]?.focus({ preventScroll: true });
      const anchor = anchors.find(([id]) => find(id));
      if (anchor && scrolled) window.scrollBy(0, top(find(anchor[0])) - anchor[1]);
    };
  }

  // A refresh would take away what the reader has selected, so it waits, and says that it does.
  const selecting = () => Boolean(String(getSelection()));
  const paused = Object.assign(offline.cloneNode(), {
    id: "paused",
    textContent: "Live updates are paused while text is selected.",
  });
  offline.before(paused);
  document.addEventListener("selectionchange", () => {
    paused.hidden = !(selecting() && main.querySelector("[hx-trigger]"));
  });

  let lastSeen, returnToPlace;
  main.addEventListener("htmx:beforeRequest", (event) => {
    if (document.hidden) event.preventDefault();
  });
  main.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.serverResponse === lastSeen || selecting()) detail.shouldSwap = false;
    if (!detail.shouldSwap) return;
    lastSeen = detail.serverResponse;
    returnToPlace = keepPlace();
  });
  main.addEventListener("htmx:afterSwap", () => {
    showLocalTimes();
    returnToPlace();
  });
  main.addEventListener("htmx:afterRequest", ({ detail }) => {
    offline.hidden = Boolean(detail.successful);
  });
  showLocalTimes();
})();
