@import dev.pumphouse.dashboard.view.BatchRow
@import dev.pumphouse.dashboard.view.PageContext
@import java.util.List
@param PageContext context
@param List<BatchRow> batches
@template.layout(context = context, title = "Batches", content = @`
  <div class="heading"><div><h1>Batches</h1><p>Of every open session, with active batches first</p></div></div>
  <section class="card" id="batches">@template.parts.batches(batches, 200)</section>
`)
