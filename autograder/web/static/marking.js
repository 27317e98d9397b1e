// Saves a comment as it is typed and a score when it is left, and moves between answers by keyboard.
const board = document.getElementById("piles");
const bank = document.getElementById("comments");
const onward = document.getElementById("onward");
const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const TYPING_PAUSE = 400;
const RETRY = 3000;
let current;

class Pile {
  constructor(element) {
    this.element = element;
    this.score = element.querySelector("[name=score]");
    this.comment = element.querySelector("[name=comment]");
    this.choice = element.querySelector(".choice");
    this.seen = JSON.parse(element.dataset.seen); // what the server had when we last looked
    this.edits = this.savedEdits = 0;
    this.saving = Promise.resolve();
    element.addEventListener("input", (event) => this.edited(event.target === this.score));
    this.score.addEventListener("blur", () => this.save());
    element.addEventListener("focusin", () => (current = this));
    element.addEventListener("keydown", (event) => this.pressed(event));
    this.comment.addEventListener("change", () => this.offerComment());
    this.choice.addEventListener("click", (event) => event.target.dataset.keep && this.resolve(event.target.dataset.keep));
  }

  get isUnsaved() {
    return this.edits !== this.savedEdits;
  }

  // The server has the last word. This only keeps the next keys from landing on the next student.
  get hasBadScore() {
    const score = Number(this.score.value.normalize("NFKC").replace(/[,。]/, "."));
    return score !== this.seen[0] && !(score >= 0 && score <= Number(board.dataset.most));
  }

  tell(text, isTrouble = false) {
    this.element.querySelector(".state").textContent = text;
    this.element.classList.toggle("trouble", isTrouble);
  }

  // A score that is still being typed is not saved, or the 2 of a mistyped 25 would stand.
  edited(isScore = false) {
    this.edits += 1;
    if (this.choice.hidden) this.tell(isScore ? "" : board.dataset.saving);
    if (isScore) clearTimeout(this.timer);
    else this.saveIn(TYPING_PAUSE);
  }

  saveIn(milliseconds) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), milliseconds);
  }

  // One request at a time, as each says what the one before it stored.
  save() {
    return (this.saving = this.saving.then(() => this.isUnsaved && this.choice.hidden && this.send()));
  }

  async send() {
    const { edits } = this;
    const { slots, work } = this.element.dataset;
    let response, reply;
    try {
      response = await fetch(board.dataset.save, {
        method: "POST",
        headers: { Accept: "application/json", "X-Request-Token": board.dataset.token },
        body: JSON.stringify({ slots: slots.split(" "), work, seen: this.seen, score: this.score.value, comment: this.comment.value }),
      });
      reply = await response.json();
    } catch {
      this.tell(board.dataset.offline, true);
      return this.saveIn(RETRY);
    }
    if (response.ok) return this.settle(reply.saved, edits);
    this.tell(reply.message, true);
    this.theirs = reply.theirs;
    this.choice.hidden = !reply.theirs;
  }

  settle(stored, edits) {
    this.seen = stored;
    this.savedEdits = edits;
    const counter = document.getElementById("unmarked");
    const wasMarked = this.element.classList.contains("marked");
    counter.textContent = Number(counter.textContent) + wasMarked - this.element.classList.toggle("marked", stored[0] !== null);
    if (!this.isUnsaved) this.tell(board.dataset.saved);
  }

  resolve(keep) {
    this.choice.hidden = true;
    this.seen = this.theirs;
    if (keep === "theirs") {
      [this.score.value, this.comment.value] = [this.theirs[0] ?? "", this.theirs[1]];
      this.settle(this.theirs, this.edits);
    }
    this.save();
    this.focus();
  }

  focus() {
    this.score.focus({ preventScroll: true });
    this.score.select();
    this.element.scrollIntoView({ block: "nearest" });
  }

  pressed(event) {
    const inScore = event.target === this.score;
    const hasModifier = event.ctrlKey || event.metaKey;
    if (event.isComposing || event.altKey || !(inScore || event.target === this.comment)) return;
    if (event.key === "Enter" && (inScore || hasModifier)) {
      if (this.score.value && !this.element.classList.contains("marked")) this.edits += 1; // confirms an old mark
      this.move(1);
    } else if (inScore && ["ArrowDown", "ArrowUp"].includes(event.key)) {
      this.move(event.key === "ArrowDown" ? 1 : -1);
    } else if (inScore && !hasModifier && /^[a-z]$/i.test(event.key)) {
      this.reuse(bank.children[LETTERS.indexOf(event.key.toLowerCase())]);
    } else {
      return;
    }
    event.preventDefault();
  }

  // Moves at once, so that the next keys go to the next answer. The page cannot be left past a failed save.
  move(step) {
    this.save();
    if (this.hasBadScore) return this.focus();
    const place = piles.indexOf(this) + step;
    if (place < piles.length) piles[Math.max(place, 0)].focus();
    else onward.focus();
  }

  reuse(item) {
    if (!item) return;
    const { comment, score } = item.dataset;
    const parts = this.comment.value.split("\n\n").filter((part) => part.trim());
    const others = parts.filter((part) => part.trim() !== comment);
    const isAdding = others.length === parts.length;
    this.comment.value = (isAdding ? [...parts, comment] : others).join("\n\n");
    if (isAdding && !this.score.value) this.score.value = score;
    this.edited();
    this.focus();
  }

  offerComment() {
    for (const comment of this.comment.value.split("\n\n").map((part) => part.trim())) {
      const isKnown = [...bank.children].some((item) => item.dataset.comment === comment);
      if (comment && !isKnown && bank.children.length < LETTERS.length) {
        const item = bank.appendChild(document.createElement("li"));
        Object.assign(item.dataset, { comment, score: this.score.value });
        showComment(item, bank.children.length - 1);
      }
    }
  }
}

function showComment(item, place) {
  const button = item.appendChild(document.createElement("button"));
  button.appendChild(document.createElement("kbd")).textContent = LETTERS[place];
  button.append(item.dataset.comment + (item.dataset.score ? ` (${item.dataset.score})` : ""));
  button.addEventListener("click", () => current?.reuse(item));
}

const piles = [...board.querySelectorAll(".pile")].map((element) => new Pile(element));
[...bank.children].forEach(showComment);

onward.addEventListener("click", async (event) => {
  event.preventDefault();
  await Promise.all(piles.map((pile) => pile.save()));
  const unsaved = piles.find((pile) => pile.isUnsaved);
  if (unsaved) unsaved.focus();
  else location.assign(onward.href);
});
onward.addEventListener("keydown", (event) => event.key === "ArrowUp" && piles.at(-1)?.focus());
addEventListener("beforeunload", (event) => piles.some((pile) => pile.isUnsaved) && event.preventDefault());
(piles[0] ?? onward).focus();
