// Sorts a table by the column whose title is clicked. A figure's exact value is its cell's title.
for (const button of document.querySelectorAll("thead button")) {
  const heading = button.parentElement;
  const table = heading.closest("table");
  const isFigure = heading.classList.contains("figure");
  const cell = (body) => body.rows[0].cells[heading.cellIndex];
  const figure = (body) => Number(cell(body).title.replace("inf", "Infinity"));
  button.onclick = () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const order = (a, b) =>
      isFigure
        ? !cell(a).title - !cell(b).title || sign * (figure(a) - figure(b)) || 0
        : sign * cell(a).textContent.localeCompare(cell(b).textContent, "en", { numeric: true });
    table.append(...[...table.tBodies].sort(order));
  };
}
