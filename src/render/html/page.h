/* The report's page, on either side of its data. The build makes these from html/page.html. */
#pragma once

/* UTF-8, terminated. */
extern const unsigned char html_before_data[];
extern const unsigned char html_after_data[];
