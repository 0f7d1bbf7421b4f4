// Zoom, search and keys for the flame graph. A bar is an li, with its label and then a ul of calls.
"use strict";
for (const flame of document.querySelectorAll(".flame")) {
  const tree = flame.querySelector("ul");
  const whole = tree.firstElementChild;
  const bars = Array.from(tree.querySelectorAll("li"));
  const search = flame.querySelector("input");
  const pointed = document.createElement("p");
  const label = (bar) => bar.firstElementChild;
  const outer = (bar) => bar.parentElement.closest(".flame li");
  const isShown = (bar) => bar && bar.offsetParent;
  let current = whole;

  const select = (bar) => {
    label(current).tabIndex = -1;
    current = bar;
    label(bar).tabIndex = 0;
    pointed.textContent = label(bar).title;
  };

  const zoom = (target) => {
    for (const element of flame.querySelectorAll(".zoomed, .narrowed")) {
      element.classList.remove("zoomed", "narrowed");
    }
    for (let bar = target; bar; bar = outer(bar)) {
      bar.classList.add("zoomed");
      bar.parentElement.classList.add("narrowed");
    }
    select(target);
  };

  // A match inside another is counted once.
  const weightFound = (bar) =>
    label(bar).classList.contains("found")
      ? Number(bar.dataset.weight)
      : Array.from(bar.querySelectorAll(":scope > ul > li")).reduce((sum, call) => sum + weightFound(call), 0);

  search.addEventListener("input", () => {
    const sought = search.value.toLowerCase();
    for (const bar of bars) {
      label(bar).classList.toggle("found", sought !== "" && label(bar).textContent.toLowerCase().includes(sought));
    }
    const share = (100 * weightFound(whole)) / Number(whole.dataset.weight);
    flame.querySelector("output").textContent = !sought ? "" : share ? `${share.toFixed(1)}% of the cost` : "no match";
  });

  tree.addEventListener("keydown", (event) => {
    const moves = {
      ArrowUp: outer(current),
      ArrowDown: Array.from(current.querySelectorAll(":scope > ul > li")).find(isShown),
      ArrowLeft: current.previousElementSibling,
      ArrowRight: current.nextElementSibling,
    };
    if (event.key === "Enter" || event.key === " ") {
      zoom(current);
    } else if (event.key === "Escape") {
      zoom(whole);
    } else if (!(event.key in moves) || event.altKey) {
      return;
    } else if (isShown(moves[event.key])) {
      select(moves[event.key]);
    }
    label(current).focus();
    event.preventDefault();
  });
  tree.addEventListener("click", (event) => zoom(event.target.closest("li") || whole));
  tree.addEventListener("mouseover", (event) => {
    pointed.textContent = label(event.target.closest("li") || current).title;
  });
  flame.querySelector("button").addEventListener("click", () => zoom(whole));

  tree.setAttribute("role", "tree");
  for (const bar of bars) {
    bar.setAttribute("role", "none");
    if (outer(bar)) {
      bar.parentElement.setAttribute("role", "group");
    }
    label(bar).setAttribute("role", "treeitem");
    label(bar).tabIndex = -1;
  }
  pointed.className = "pointed";
  flame.append(pointed);
  for (const part of flame.querySelectorAll("[hidden]")) {
    part.hidden = false;
  }
  select(whole);
}
