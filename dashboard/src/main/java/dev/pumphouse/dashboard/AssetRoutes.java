package dev.pumphouse.dashboard;

import com.google.common.io.Resources;
import io.javalin.config.RoutesConfig;
import java.net.URL;

/** The routes for static files, which all come from the class path. */
final class AssetRoutes {
  private static final String ASSET_DIRECTORY = "dev/pumphouse/dashboard/assets/";
  private static final String HTMX_DIRECTORY = "META-INF/resources/webjars/htmx.org/2.0.8/dist/";
  private static final String SCRIPT_TYPE = "text/javascript; charset=utf-8";
  private static final String STYLE_TYPE = "text/css; charset=utf-8";

  private AssetRoutes() {}

  static void registerRoutes(RoutesConfig routes) {
    registerAsset(routes, HTMX_DIRECTORY, "htmx.min.js", SCRIPT_TYPE);
    registerAsset(routes, ASSET_DIRECTORY, "live.js", SCRIPT_TYPE);
    registerAsset(routes, ASSET_DIRECTORY, "frame.css", STYLE_TYPE);
    registerAsset(routes, ASSET_DIRECTORY, "parts.css", STYLE_TYPE);
    registerAsset(routes, ASSET_DIRECTORY, "icon.svg", "image/svg+xml");
  }

  private static void registerAsset(
      RoutesConfig routes, String directory, String name, String contentType) {
    URL file = Resources.getResource(directory + name);
    routes.get(
        "/assets/" + name,
        request -> request.contentType(contentType).result(Resources.toByteArray(file)));
  }
}
