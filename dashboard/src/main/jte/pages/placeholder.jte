@import dev.pumphouse.dashboard.view.Banner
@import dev.pumphouse.dashboard.view.PageContext
@param PageContext context
@param Banner banner
@template.layout(context = context, title = banner.title(), banner = banner, content = @`
  <section class="card">
    @template.parts.empty("Nothing to show", banner.coordinatorUnavailable() ? "Waiting for the coordinator." : "Choose a section above.")
  </section>
`)
