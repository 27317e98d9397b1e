// Dropping a file hands it in, and the result appears without a reload. The form works without this.
const form = document.getElementById("hand-in");
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Reloading the page that answered an upload must not send the upload again.
history.replaceState(null, "", location.href);

for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form?.classList.toggle("over", name === "dragover");
    if (form && name === "drop") {
      form.notebook.files = event.dataTransfer.files;
      form.requestSubmit();
    }
  });
}

form?.addEventListener("submit", (event) => {
  const size = [...form.notebook.files].reduce((sum, file) => sum + file.size, 0);
  if (size > Number(form.dataset.maxBytes)) {
    event.preventDefault();
    const refusal = document.getElementById("refusal");
    refusal.querySelector("span").textContent = form.dataset.tooLarge;
    refusal.hidden = false;
  } else {
    form.querySelector("button").textContent = form.dataset.sending;
  }
});

async function watch(result) {
  for (let wait = 200; ["grading", "delayed"].includes(result.dataset.state); wait = Math.min(wait * 1.2, 5000)) {
    await pause(wait);
    try {
      const { state, wait: seconds = 0 } = await (await fetch(result.dataset.watch, { headers: { Accept: "application/json" } })).json();
      await pause(1000 * seconds);
      if (!state || state === result.dataset.state) continue;
      const page = await (await fetch(result.dataset.page, { headers: { Accept: "text/html" } })).text();
      const fresh = new DOMParser().parseFromString(page, "text/html").getElementById("result");
      if (fresh) result.replaceWith((result = fresh));
      localizeTimes(result);
    } catch {} // the server is restarting
  }
}

if (document.getElementById("result")) watch(document.getElementById("result"));
