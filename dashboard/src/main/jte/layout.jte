@import dev.pumphouse.dashboard.view.Banner
@import dev.pumphouse.dashboard.view.PageContext
@import dev.pumphouse.dashboard.view.Section
@import gg.jte.Content
@param PageContext context
@param String title
@param Banner banner = null
@param Content content
<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · Pumphouse</title>
  <link rel="icon" href="/assets/icon.svg">
  <link rel="stylesheet" href="/assets/frame.css">
  <link rel="stylesheet" href="/assets/parts.css">
  <script defer src="/assets/htmx.min.js"></script>
  <script defer src="/assets/live.js"></script>
</head>
<body>
<%-- An empty hx-get requests the page's own URL. --%>
<div hidden hx-get="" hx-trigger="every 1s, actionCompleted from:body" hx-sync="this:queue last" hx-ext="live" hx-swap="live" hx-select="#page" hx-target="#page" id="poller"></div>
<div id="unreachable" class="banner" role="alert" hidden>
  <strong>The dashboard is not answering</strong>
  <span>What is shown may be old. If it was started again, open the new address that it printed.</span>
</div>
<div id="page">
  <header class="bar">
    <a class="brand" href="/"><img src="/assets/icon.svg" alt="" width="24" height="24">Pumphouse</a>
    <nav aria-label="Sections">
      @for(Section section : Section.values())
        <a href="${section.getPath()}" aria-current="${section == context.section() ? "page" : null}">${section.getTitle()}</a>
      @endfor
    </nav>
    <div class="link" title="The coordinator ${context.target()}">
      @if(context.readOnly())<span class="tag">read-only</span>@endif
      @if(banner != null && banner.coordinatorUnavailable())
        <span class="state bad">away</span>
      @else
        <span class="state good">live</span>
      @endif
    </div>
  </header>
  @if(banner != null)
    <div id="banner" class="banner" role="alert"><strong>${banner.title()}</strong> <span>${banner.detail()}</span></div>
  @endif
  <main id="main" data-keep="${banner != null}">${content}</main>
</div>
<div id="notice" role="status"></div>
</body>
</html>
