// Bring the page to life.

document.querySelectorAll(":not(.grid) > table").forEach(makeSortable)
document.querySelectorAll(".scroll").forEach(hintAtOverflow)

Promise.all([...document.querySelectorAll(".charts")].map(Group.embed)).then(groups => {
  document.addEventListener("click", ({target}) => {
    if (target.matches(".reset")) groups.forEach(group => group.reset())
    if (target.matches("[data-pick]")) {
      const picker = groups.find(group => group.menus.length)
      picker.menus[0].selectedIndex = target.dataset.pick
      picker.pick()
    }
    groups.forEach(group => group.root.contains(target) || group.hideReadouts())
  })
  addEventListener("beforeprint", () => groups.forEach(group => group.plots.forEach(plot => plot.copyForPrint())))
  addEventListener("afterprint", () => document.querySelectorAll(".printed").forEach(copy => copy.remove()))
  document.body.classList.add("ready")
})
