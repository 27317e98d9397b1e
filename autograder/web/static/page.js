// Follows the book's choice of light or dark, and shows times in the reader's own zone.
try {
  document.documentElement.dataset.theme = localStorage.getItem("softmax-theme") ?? "";
} catch {}

function localizeTimes(root) {
  const format = new Intl.DateTimeFormat(document.documentElement.lang === "en" ? "en-GB" : document.documentElement.lang, {
    weekday: "short", year: "numeric", month: "short", day: "numeric",
    hour: "2-digit", minute: "2-digit", timeZoneName: "short",
  });
  for (const time of root.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = format.format(new Date(time.dateTime));
  }
}

document.addEventListener("DOMContentLoaded", () => {
  localizeTimes(document);
  const back = document.querySelector("[data-back]");
  if (back && history.length > 1) {
    back.hidden = false;
    back.addEventListener("click", () => history.back());
  }
});
