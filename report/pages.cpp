#include <inja/inja.hpp>

#include "report/contents.h"
#include "report/text.h"
#include "report/views.h"

namespace opsmith {
namespace {

constexpr std::string_view html_template =
#include "report/page.html.inc"
    ;
constexpr std::string_view markdown_template =
#include "report/summary.md.inc"
    ;

}  // namespace

Pages report_pages(const Summary& summary) {
  const inja::json contents = page_contents(summary);
  inja::Environment environment;
  environment.set_trim_blocks(true);
  environment.set_line_statement("%%");  // The usual one is a Markdown heading.
  environment.add_callback("code", 1,
                           [](inja::Arguments& text) { return markdown_code(text[0]->get<std::string>()); });
  Pages pages{.markdown = environment.render(markdown_template, contents)};
  environment.set_html_autoescape(true);
  pages.html = environment.render(html_template, contents);
  return pages;
}

}  // namespace opsmith
