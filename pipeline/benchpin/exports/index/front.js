// Only the browser knows the address that the index is served at.
for (const line of document.querySelectorAll("[data-path]")) {
  line.append(new URL(line.dataset.path, location.href).href);
  line.closest("[hidden]").hidden = false;
}
